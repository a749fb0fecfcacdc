// The processes that solve one case together.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "kernels/sweeper.hpp"

namespace equipde {

/// Every process runs the same code, and so makes the same calls here in the same order. A process that
/// throws within `together` makes the others throw the same error from their next call, so none is left
/// waiting.
class Communicator {
 public:
  struct Message {
    int peer;
    std::vector<double> values;
  };

  /// What moves bytes between the processes.
  class Link {
   public:
    virtual ~Link() = default;
    /// Gives every process each one's part, in order; `sizes` are theirs.
    virtual void all_gather(std::span<const std::byte> part, std::span<const int> sizes,
                            std::span<std::byte> all) = 0;
    /// Messages between two processes arrive in order, into values of the right length.
    virtual void transfer(std::span<const Message> sent, std::span<Message> received) = 0;

    int rank = 0;
    int size = 1;
    int rank_on_machine = 0;
    int size_on_machine = 1;
  };

  explicit Communicator(Link& link) : link_(&link) {}

  /// This process by itself.
  [[nodiscard]] static Communicator& alone();

  [[nodiscard]] int rank() const { return link_ != nullptr ? link_->rank : 0; }
  [[nodiscard]] int size() const { return link_ != nullptr ? link_->size : 1; }
  [[nodiscard]] int rank_on_machine() const { return link_ != nullptr ? link_->rank_on_machine : 0; }
  [[nodiscard]] int size_on_machine() const { return link_ != nullptr ? link_->size_on_machine : 1; }
  /// The first process, which alone reads and writes the run file.
  [[nodiscard]] bool leads() const { return rank() == 0; }

  /// If `work` throws on any process, all throw the first such process's error.
  void together(const std::function<void()>& work);

  /// The processes' parts, joined in order. Every reduction passes through here.
  template <class T>
  [[nodiscard]] std::vector<T> joined(std::span<const T> part) {
    if (link_ == nullptr) return {part.begin(), part.end()};
    const std::vector<std::byte> bytes = joined_bytes(std::as_bytes(part));
    std::vector<T> all(bytes.size() / sizeof(T));
    std::ranges::copy(bytes, std::as_writable_bytes(std::span(all)).begin());
    return all;
  }

  [[nodiscard]] bool any(bool holds) { return first(holds ? std::optional(1.0) : std::nullopt).has_value(); }
  /// The value of the first process that has one.
  [[nodiscard]] std::optional<double> first(std::optional<double> value);
  /// Widens each extent by those of the other processes.
  void merge(std::span<Extent> extents);

  void transfer(std::span<const Message> sent, std::span<Message> received);

 private:
  Communicator() = default;
  std::vector<std::byte> joined_bytes(std::span<const std::byte> part, bool is_failure = false);

  Link* link_ = nullptr;
  std::exception_ptr failure_;  ///< Once all processes know of it.
};

}  // namespace equipde
