#include "data/hdf5/growing_file.hpp"

#include <hdf5.h>

#include <limits>
#include <new>
#include <system_error>

#include "data/error.hpp"

#if H5_VERSION_GE(1, 14, 0)
#include <H5FDdevelop.h>
#endif

namespace equipde::hdf5 {
namespace {

/// HDF5's file driver for OrderedWrites. It reports no failure to HDF5, which could not close the file after
/// one.
struct Driver : H5FD_t {
  OrderedWrites* writes;
};

OrderedWrites& writes_of(const H5FD_t* file) { return *static_cast<const Driver*>(file)->writes; }

OrderedWrites::Kind kind_of(H5FD_mem_t type) {
  using enum OrderedWrites::Kind;
  if (type == H5FD_MEM_DRAW || type == H5FD_MEM_GHEAP) return data;
  if (type == H5FD_MEM_SUPER) return superblock;
  return type == H5FD_MEM_BTREE ? tree_node : header;
}

H5FD_class_t driver_class() {
  H5FD_class_t driver{};
#if H5_VERSION_GE(1, 14, 0)
  driver.version = H5FD_CLASS_VERSION;
  driver.value = H5_VFD_RESERVED + 101;  // From the range for private drivers.
#endif
  driver.name = "equipde_ordered";
  driver.maxaddr = std::numeric_limits<off_t>::max();
  driver.fc_degree = H5F_CLOSE_WEAK;
  driver.fapl_size = sizeof(OrderedWrites*);
  driver.open = [](const char*, unsigned, hid_t access, haddr_t) -> H5FD_t* {
    return new (std::nothrow) Driver{{}, *static_cast<OrderedWrites* const*>(H5Pget_driver_info(access))};
  };
  driver.close = [](H5FD_t* file) {
    delete static_cast<Driver*>(file);
    return 0;
  };
  driver.alloc = [](H5FD_t* file, H5FD_mem_t type, hid_t, hsize_t size) -> haddr_t {
    return writes_of(file).allocate(kind_of(type), size);
  };
  driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t) -> haddr_t { return writes_of(file).end(); };
  driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) {
    writes_of(file).set_end(end);
    return 0;
  };
  driver.get_eof = [](const H5FD_t* file, H5FD_mem_t) -> haddr_t { return writes_of(file).size(); };
  driver.read = [](H5FD_t* file, H5FD_mem_t, hid_t, haddr_t address, size_t size, void* bytes) {
    writes_of(file).read(address, {static_cast<std::byte*>(bytes), size});
    return 0;
  };
  driver.write = [](H5FD_t* file, H5FD_mem_t type, hid_t, haddr_t address, size_t size,
                    const void* bytes) noexcept {
    writes_of(file).write(kind_of(type), address, {static_cast<const std::byte*>(bytes), size});
    return 0;
  };
  return driver;
}

Handle access_through(OrderedWrites* writes) {
  constexpr std::string_view action = "set up a file driver";
  Handle access = file_access();
  static const H5FD_class_t description = driver_class();
  static const hid_t driver = check(H5FDregister(&description), action);
  check(H5Pset_driver(access.id(), driver, static_cast<const void*>(&writes)), action);
  // This format has checksummed headers, but no mark of an open writer that a kill would leave behind.
  check(H5Pset_libver_bounds(access.id(), H5F_LIBVER_V18, H5F_LIBVER_V18), action);

  // Every flush visits the whole metadata cache, so it must not grow with the file.
  H5AC_cache_config_t cache{.version = H5AC__CURR_CACHE_CONFIG_VERSION};
  check(H5Pget_mdc_config(access.id(), &cache), action);
  cache.set_initial_size = true;
  cache.initial_size = cache.min_size = cache.max_size = 64 << 10;
  check(H5Pset_mdc_config(access.id(), &cache), action);
  return access;
}

}  // namespace

GrowingFile::GrowingFile(const OutputFile& output, Mode mode)
    : name_(output.path()),
      writes_(std::make_unique<OrderedWrites>(output.descriptor())),
      file_(mode == Mode::create ? File::create(name_, access_through(writes_.get()))
                                 : File::open_for_writing(name_, access_through(writes_.get()))) {
  writes_->opened();
}

void GrowingFile::require_written() const {
  if (writes_->error() != 0) {
    throw WriteError(name_ + ": cannot write: " + std::generic_category().message(writes_->error()));
  }
}

void GrowingFile::commit() {
  require_written();
  file_.flush();
  writes_->commit();
  require_written();
}

void GrowingFile::sync() {
  writes_->sync();
  require_written();
}

}  // namespace equipde::hdf5
