pkg_check_modules(curses REQUIRED IMPORTED_TARGET GLOBAL ncursesw)

add_layer(
    SOURCES
        actions.c
        bindings.c
        child.c
        console.c
        details.c
        jobs.c
        keys.c
        lists.c
        model.c
        page.c
        paint.c
        question.c
        rows.c
        selection.c
        sheet.c
        terminal.c
        view.c
        wording.c
    DEPENDS tools/approve
    LIBRARIES PkgConfig::curses PkgConfig::json
)
