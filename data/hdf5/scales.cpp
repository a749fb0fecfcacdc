// The two attributes are those of the HDF5 Dimension Scale Specification.
#include "data/hdf5/scales.hpp"

#include <hdf5.h>

#include <map>

namespace equipde::hdf5 {
namespace {

constexpr std::string_view action = "attach a dimension scale";

struct Use {
  hobj_ref_t dataset;
  int dimension;
};

hobj_ref_t reference_to(const Group& root, const std::string& path) {
  hobj_ref_t reference{};
  check(H5Rcreate(&reference, root.id(), path.c_str(), H5R_OBJECT, -1), action);
  return reference;
}

template <class T>
void write_list(const Dataset& owner, const char* name, const Handle& type, const std::vector<T>& items) {
  const hsize_t count = items.size();
  const Handle space(H5Screate_simple(1, &count, nullptr), action);
  const Handle attribute(H5Acreate2(owner.id(), name, type.id(), space.id(), H5P_DEFAULT, H5P_DEFAULT),
                         action);
  check(H5Awrite(attribute.id(), type.id(), items.data()), action);
}

}  // namespace

void attach_scales(const Group& root, std::span<const ScaledDataset> users) {
  const Handle axis_type(H5Tvlen_create(H5T_STD_REF_OBJ), action);
  const Handle use_type(H5Tcreate(H5T_COMPOUND, sizeof(Use)), action);
  check(H5Tinsert(use_type.id(), "dataset", offsetof(Use, dataset), H5T_STD_REF_OBJ), action);
  check(H5Tinsert(use_type.id(), "dimension", offsetof(Use, dimension), H5T_NATIVE_INT), action);

  std::map<std::string, std::vector<Use>> uses;
  for (const auto& [dataset, scales] : users) {
    std::vector<hobj_ref_t> references(scales.size());
    std::vector<hvl_t> axes(scales.size());
    for (int axis = 0; axis < std::ssize(scales); ++axis) {
      references[axis] = reference_to(root, scales[axis]);
      axes[axis] = {1, &references[axis]};
      Use& use = uses[scales[axis]].emplace_back();  // whose padding is zero
      use.dataset = reference_to(root, dataset);
      use.dimension = axis;
    }
    write_list(root.dataset(dataset), "DIMENSION_LIST", axis_type, axes);
  }
  for (const auto& [scale, list] : uses) write_list(root.dataset(scale), "REFERENCE_LIST", use_type, list);
}

}  // namespace equipde::hdf5
