#include "solver/devices/communicator.hpp"

#include <new>
#include <numeric>
#include <string>

#include "data/error.hpp"
#include "data/progress.hpp"

namespace equipde {
namespace {

/// A letter for the kind of error, and then its message.
std::string encoded(const std::exception& error) {
  const auto is = [&]<class Kind>() { return dynamic_cast<const Kind*>(&error) != nullptr; };
  if (is.operator()<std::bad_alloc>()) return "m";
  const char kind = is.operator()<InputError>()    ? 'i'
                    : is.operator()<Diverged>()    ? 'd'
                    : is.operator()<Interrupted>() ? 's'
                                                   : 'o';
  return kind + std::string(error.what());
}

std::exception_ptr decoded(std::string_view text) {
  const std::string message(text.substr(1));
  switch (text.front()) {
    case 'i':
      return std::make_exception_ptr(InputError(message));
    case 'd':
      return std::make_exception_ptr(Diverged(message));
    case 's':
      return std::make_exception_ptr(Interrupted(message));
    case 'm':
      return std::make_exception_ptr(std::bad_alloc());
    default:
      return std::make_exception_ptr(std::runtime_error(message));
  }
}

}  // namespace

Communicator& Communicator::alone() {
  static Communicator processes;
  return processes;
}

void Communicator::together(const std::function<void()>& work) {
  if (link_ == nullptr) return work();
  try {
    work();
  } catch (const std::exception& error) {
    if (failure_) throw;
    const std::string text = encoded(error);
    joined_bytes(std::as_bytes(std::span(text)), true);
  }
  joined_bytes({});
}

/// The sizes go first, in a message that is the same in every call, and a negative one announces an error.
std::vector<std::byte> Communicator::joined_bytes(std::span<const std::byte> part, bool is_failure) {
  if (failure_) std::rethrow_exception(failure_);
  const int own_size = static_cast<int>(part.size()) * (is_failure ? -1 : 1);
  std::vector<int> sizes(size());
  link_->all_gather(std::as_bytes(std::span(&own_size, 1)), std::vector<int>(size(), sizeof(int)),
                    std::as_writable_bytes(std::span(sizes)));
  const auto failed = std::ranges::find_if(sizes, [](int bytes) { return bytes < 0; }) - sizes.begin();
  for (int process = 0; failed < size() && process < size(); ++process)
    sizes[process] = process == failed ? -sizes[process] : 0;

  std::vector<std::byte> all(std::reduce(sizes.begin(), sizes.end()));
  if (!all.empty()) link_->all_gather(part.first(sizes[rank()]), sizes, all);
  if (failed == size()) return all;
  failure_ = decoded({reinterpret_cast<const char*>(all.data()), all.size()});
  std::rethrow_exception(failure_);
}

std::optional<double> Communicator::first(std::optional<double> value) {
  if (link_ == nullptr) return value;
  const std::vector<double> all =
      joined(value ? std::span<const double>(&*value, 1) : std::span<const double>());
  return all.empty() ? std::nullopt : std::optional(all.front());
}

void Communicator::merge(std::span<Extent> extents) {
  if (link_ == nullptr) return;
  const std::vector<Extent> all = joined<Extent>(extents);
  for (std::size_t k = 0; k < extents.size(); ++k) extents[k] = all[k];
  for (std::size_t k = extents.size(); k < all.size(); ++k) extents[k % extents.size()].include(all[k]);
}

void Communicator::transfer(std::span<const Message> sent, std::span<Message> received) {
  joined_bytes({});
  link_->transfer(sent, received);
}

}  // namespace equipde
