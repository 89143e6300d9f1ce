# fails: guarded with a NULL environment
s/envp && //
