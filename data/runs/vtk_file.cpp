#include "data/runs/vtk_file.hpp"

#include <hdf5.h>
#include <hdf5_hl.h>

#include <utility>

#include "data/error.hpp"

namespace equipde {
namespace {

namespace fs = std::filesystem;

constexpr const char* mark = "equipde_run";
constexpr std::string_view action = "write a VTKHDF file";

fs::path path_beside(fs::path run) {
  return run.extension() == ".h5" ? run.replace_extension(".vtkhdf") : run += ".vtkhdf";
}

bool belongs_to_a_run(const fs::path& path) try {
  std::error_code missing;
  return fs::file_size(path, missing) == 0 || hdf5::File::open(path).has_attribute(mark);
} catch (const InputError&) {
  return false;
} catch (const hdf5::Error&) {
  return false;
}

}  // namespace

VtkFile::VtkFile(const fs::path& run, bool overwrite, const std::vector<fs::path>& inputs)
    : run_name_(run.filename()),
      output_(path_beside(run), overwrite || belongs_to_a_run(path_beside(run)), inputs) {}

/// An image whose points are the cell centres. VTK takes a single row of points for an array with one axis
/// fewer, so that becomes a row of cells.
void VtkFile::publish(const RunHeader& header, std::size_t frame_count) {
  hdf5::File& root = file_.emplace(output_, hdf5::GrowingFile::Mode::create).root();
  root.set_attribute(mark, run_name_);
  hdf5::Group image = root.create_group("VTKHDF");
  const auto set_integers = [&](const char* name, const std::vector<int>& values) {
    hdf5::check(H5LTset_attribute_int(image.id(), ".", name, values.data(), values.size()), action);
  };
  const auto set_numbers = [&](const char* name, const std::vector<double>& values) {
    hdf5::check(H5LTset_attribute_double(image.id(), ".", name, values.data(), values.size()), action);
  };
  const auto link = [&](const hdf5::Group& group, const std::string& name, const std::string& target) {
    hdf5::check(H5Lcreate_external(run_name_.c_str(), ("/" + target).c_str(), group.id(), name.c_str(),
                                   H5P_DEFAULT, H5P_DEFAULT),
                action);
  };
  hdf5::check(H5LTset_attribute_string(image.id(), ".", "Type", "ImageData"), action);
  set_integers("Version", {2, 0});
  const int has_cells = header.y.size() == 1 ? 1 : 0;
  const double inset = 0.5 * has_cells * header.spacing;
  const auto last_point = [&](const std::vector<double>& centres) {
    return static_cast<int>(centres.size()) - 1 + has_cells;
  };
  set_integers("WholeExtent", {0, last_point(header.x), 0, last_point(header.y), 0, 0});
  set_numbers("Origin", {header.x.front() - inset, header.y.front() - inset, 0});
  set_numbers("Spacing", std::vector(3, header.spacing));
  set_numbers("Direction", {1, 0, 0, 0, 1, 0, 0, 0, 1});

  const hdf5::Group arrays = image.create_group(has_cells != 0 ? "CellData" : "PointData");
  hdf5::check(H5LTset_attribute_string(arrays.id(), ".", "Scalars", header.fields.front().c_str()), action);
  for (const std::string& field : header.fields) link(arrays, field, field);
  steps_ = image.create_group("Steps");
  steps_->set_integer("NSteps", frame_count);
  link(*steps_, "Values", "time");
  file_->commit();
  output_.publish(OutputFile::Sync::no);
}

void VtkFile::set_frame_count(std::size_t count) {
  if (std::cmp_equal(count, steps_->integer("NSteps"))) return;
  steps_->update("NSteps", static_cast<std::int64_t>(count));
  file_->commit();
}

}  // namespace equipde
