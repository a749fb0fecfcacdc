#include "data/files/output_folder.hpp"

#include <utility>

#include "data/error.hpp"

namespace equipde {

OutputFolder::OutputFolder(std::filesystem::path path) : path_(std::move(path)) {
  std::error_code error;
  created_ = std::filesystem::create_directory(path_, error);
  if (error) throw InputError(path_.string(), "cannot create this folder: " + error.message());
  if (created_) unfinished_ = Unfinished(path_);
}

OutputFolder::~OutputFolder() {
  std::error_code not_empty;
  if (created_) std::filesystem::remove(path_, not_empty);
}

}  // namespace equipde
