# Script mode: writes OUTPUT, a source file that holds each of FILES (comma-separated, relative to FOLDER).
string(REPLACE "," ";" FILES "${FILES}")
set(source "#include \"knowledge/embedded.hpp\"\n\nusing namespace std::string_view_literals;\n\n")
string(APPEND source "std::string_view whygpu::embedded_file(std::string_view name) {\n")
foreach(name IN LISTS FILES)
    file(READ "${FOLDER}/${name}" content)
    string(APPEND source "    if (name == \"${name}\") return R\"embedded(${content})embedded\"sv;\n")
endforeach()
file(WRITE "${OUTPUT}" "${source}    return {};\n}\n")
