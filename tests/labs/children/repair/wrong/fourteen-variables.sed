# fails: a large environment arrives whole
s/while (envp && /while (count < 14 \&\& envp \&\& /
