add_layer(
    SOURCES
        child.c
        control.c
        first_exec.c
        job.c
        journaling.c
        limits.c
        reload.c
        session.c
        signals.c
        summary.c
    DEPENDS broker journal/read observe
)
