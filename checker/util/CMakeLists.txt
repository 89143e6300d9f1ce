add_layer(
    SOURCES
        format.c
        output.c
        own_files.c
        parking.c
        process.c
        quote.c
        replace.c
        stack.c
        stderr_queue.c
        subreaper.c
        thread.c
    DEPENDS load
    LIBRARIES PkgConfig::nettle Threads::Threads
)
