#include "data/formats/invariants_file.hpp"

#include <vector>

#include "data/hdf5/hdf5.hpp"

namespace equipde {
namespace {

hdf5::Dataset write_centres(hdf5::File& file, const std::string& name, std::size_t cells, double spacing) {
  std::vector<double> centres(cells);
  for (std::size_t i = 0; i < cells; ++i) centres[i] = (static_cast<double>(i) + 0.5) * spacing;
  hdf5::Dataset scale = file.create_dataset(name, {.shape = {cells}});
  scale.write(centres);
  scale.make_scale(name);
  return scale;
}

}  // namespace

void write_invariants_file(const std::filesystem::path& path, std::span<const std::string_view> names,
                           std::span<const Field> fields, const InvariantsOrigin& origin) {
  hdf5::File file = hdf5::File::create(path);
  file.set_text("format", "equipde invariants");
  file.set_integer("format_version", 1);
  file.set_text("field", origin.field);
  file.set_text("operator", origin.operator_identity);
  file.set_number("spacing", origin.spacing);
  file.set_integer("periodic", origin.periodic ? 1 : 0);

  const std::size_t ny = fields.front().ny;
  const std::size_t nx = fields.front().nx;
  const hdf5::Dataset y = write_centres(file, "y", ny, origin.spacing);
  const hdf5::Dataset x = write_centres(file, "x", nx, origin.spacing);
  for (std::size_t i = 0; i < names.size(); ++i) {
    hdf5::Dataset dataset = file.create_dataset(std::string(names[i]), {.shape = {ny, nx}});
    dataset.write(fields[i].values);
    dataset.attach_scale(0, y);
    dataset.attach_scale(1, x);
  }
  file.flush();
}

}  // namespace equipde
