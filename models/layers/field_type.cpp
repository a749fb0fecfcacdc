#include "models/layers/field_type.hpp"

#include <ATen/ATen.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "data/error.hpp"

namespace equipde {
namespace {

using at::Tensor;

constexpr int most_orientations = 256;

Representation repeated(std::int64_t frequency, int fields) {
  return Representation(std::vector(std::max(fields, 0), frequency));
}

std::int64_t modulo(std::int64_t value, std::int64_t period) { return (value % period + period) % period; }

}  // namespace

Representation::Representation(std::vector<std::int64_t> frequencies) : frequencies_(std::move(frequencies)) {
  if (frequencies_.empty()) throw InputError("representation", "needs at least one field");
  if (std::ranges::min(frequencies_) < regular_frequency) {
    throw InputError("representation", "a frequency cannot be negative");
  }
}

Representation Representation::trivial(int fields) { return repeated(0, fields); }

Representation Representation::irreducible(int frequency, int fields) {
  if (frequency < 0) throw InputError("representation", "a frequency cannot be negative");
  return repeated(frequency, fields);
}

Representation Representation::regular(int fields) { return repeated(regular_frequency, fields); }

bool Representation::is_trivial() const {
  return std::ranges::all_of(frequencies_, [](std::int64_t frequency) { return frequency == 0; });
}

std::string Representation::name() const {
  std::vector<std::string> terms;
  for (auto first = frequencies_.begin(); first != frequencies_.end();) {
    const auto last = std::find_if(first, frequencies_.end(), [&](auto other) { return other != *first; });
    const std::string kind = *first > 0    ? fmt::format("irreducible({})", *first)
                             : *first == 0 ? "trivial"
                                           : "regular";
    terms.push_back(fmt::format("{} {}", last - first, kind));
    first = last;
  }
  return fmt::format("{}", fmt::join(terms, " + "));
}

Representation Representation::operator+(const Representation& other) const {
  Representation sum = *this;
  sum.frequencies_.insert(sum.frequencies_.end(), other.frequencies_.begin(), other.frequencies_.end());
  return sum;
}

FieldType::FieldType(int orientations, Representation representation, bool on_group)
    : orientations_(orientations), representation_(std::move(representation)), on_group_(on_group) {
  if (orientations < 1 || orientations > most_orientations) {
    throw InputError("field type",
                     fmt::format("needs 1 to {} orientations, not {}", most_orientations, orientations));
  }
}

FieldType FieldType::on_plane(int orientations, Representation representation) {
  return {orientations, std::move(representation), false};
}

FieldType FieldType::on_group(int orientations, Representation representation) {
  return {orientations, std::move(representation), true};
}

int FieldType::components(std::int64_t frequency) const {
  if (frequency == Representation::regular_frequency) return orientations_;
  return frequency == 0 ? 1 : 2;
}

std::int64_t FieldType::channels() const {
  std::int64_t count = 0;
  for (const std::int64_t frequency : representation_.frequencies()) count += components(frequency);
  return count;
}

std::vector<std::int64_t> FieldType::channel_fields() const {
  std::vector<std::int64_t> fields;
  for (std::int64_t field = 0; const std::int64_t frequency : representation_.frequencies()) {
    fields.insert(fields.end(), components(frequency), field++);
  }
  return fields;
}

bool FieldType::only_permutes() const {
  return std::ranges::all_of(representation_.frequencies(), [&](std::int64_t frequency) {
    return frequency == Representation::regular_frequency || frequency % orientations_ == 0;
  });
}

std::string FieldType::name() const {
  return fmt::format("{} on the {} (C{})", representation_.name(), on_group_ ? "group" : "plane",
                     orientations_);
}

void FieldType::check(const Tensor& fields, const char* user) const {
  if (fields.dim() == (on_group_ ? 5 : 4) && fields.size(1) == channels() &&
      (!on_group_ || fields.size(2) == orientations_)) {
    return;
  }
  throw InputError(user, fmt::format("takes {}, shaped [batch, {}, {}y, x], not [{}]", name(), channels(),
                                     on_group_ ? fmt::format("{}, ", orientations_) : "",
                                     fmt::join(fields.sizes(), ", ")));
}

/// Applies ρ(steps[n]) to values[:, :, n]. No row of ρ has more than two entries.
Tensor FieldType::represent_each(const Tensor& values, const std::vector<int>& steps) const {
  const auto count = std::ssize(steps);
  std::vector<std::int64_t> sources;
  std::vector<double> factors;
  std::int64_t first = 0;
  for (const std::int64_t frequency : representation_.frequencies()) {
    const int size = components(frequency);
    for (int component = 0; component < size; ++component) {
      for (int n = 0; n < count; ++n) {
        const std::int64_t phase = std::max<std::int64_t>(frequency, 0) % orientations_ * steps[n];
        const double angle = 2 * std::numbers::pi * modulo(phase, orientations_) / orientations_;
        const std::int64_t own = frequency > 0 ? component : modulo(component - steps[n], size);
        const std::int64_t other = frequency > 0 ? 1 - component : own;
        sources.insert(sources.end(), {(first + own) * count + n, (first + other) * count + n});
        factors.insert(factors.end(), {std::cos(angle), (component == 0 ? -1 : 1) * std::sin(angle)});
      }
    }
    first += size;
  }
  const Tensor rows = values.reshape({values.size(0), first * count, -1});
  const Tensor source = at::tensor(sources).to(values.device()).view({-1, 2});
  const Tensor factor = at::tensor(factors).to(values.options()).view({-1, 2, 1});
  const auto term = [&](int n) { return rows.index_select(1, source.select(1, n)) * factor.select(1, n); };
  return (term(0) + term(1)).view(values.sizes());
}

Tensor FieldType::represent(const Tensor& values, int steps) const { return represent_each(values, {steps}); }

Tensor FieldType::twist(const Tensor& fields, int sign) const {
  if (representation_.is_trivial()) return fields;
  std::vector<int> steps(orientations_);
  for (int n = 0; n < orientations_; ++n) steps[n] = sign * n;
  return represent_each(fields, steps);
}

Tensor FieldType::turn(const Tensor& fields, int quarter_turns) const {
  check(fields, "turn");
  const int quarters = quarter_turns % 4;
  if (quarters * orientations_ % 4 != 0) {
    throw InputError("turn", fmt::format("C{} has no turn by {} degrees", orientations_, 90 * quarters));
  }
  const int steps = quarters * orientations_ / 4;
  const Tensor moved = fields.rot90(quarters, {-1, -2});
  return represent(on_group_ ? moved.roll(steps, 2) : moved, steps);
}

}  // namespace equipde
