add_layer(
    SOURCES
        confirm.c
        descendants.c
        descriptors.c
        format.c
        liveness.c
        output.c
        own_files.c
        parking.c
        process.c
        progress.c
        quote.c
        rendezvous.c
        replace.c
        resources.c
        say.c
        stack.c
        stderr_queue.c
        subreaper.c
        thread.c
    DEPENDS load
    LIBRARIES Threads::Threads
)
