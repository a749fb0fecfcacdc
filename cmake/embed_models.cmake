# equipde_embed_models(OUTPUT NAME...): writes the source that defines builtin_models() from
# models/builtin/NAME.h5, and does so again whenever one of them changes.
function(equipde_embed_models output)
  set(arrays "")
  set(entries "")
  foreach(name IN LISTS ARGN)
    set(model ${PROJECT_SOURCE_DIR}/models/builtin/${name}.h5)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${model})
    file(READ ${model} hex HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
    string(MAKE_C_IDENTIFIER ${name} array)
    string(APPEND arrays "  static constexpr unsigned char ${array}[] = {${bytes}};\n")
    string(APPEND entries "{\"${name}\", ${array}}, ")
  endforeach()
  file(CONFIGURE OUTPUT ${output} CONTENT [[
// Generated from models/builtin.
#include "solver/operators/builtin_models.hpp"

std::span<const equipde::BuiltinModel> equipde::builtin_models() {
@arrays@
  static constexpr BuiltinModel models[] = {@entries@};
  return models;
}
]] @ONLY)
endfunction()
