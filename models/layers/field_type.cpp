#include "models/layers/field_type.hpp"

#include <ATen/ATen.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "data/error.hpp"
#include "models/layers/arguments.hpp"
#include "models/layers/constants.hpp"

namespace equipde {
namespace {

using at::Tensor;

constexpr int most_orientations = 256;

Representation repeated(std::int64_t frequency, int fields) {
  return Representation(std::vector(std::max(fields, 0), frequency));
}

std::string kind_of(std::int64_t frequency) {
  if (frequency == Representation::regular_frequency) return "regular";
  if (frequency == Representation::pseudoscalar_frequency) return "pseudoscalar";
  return frequency == 0 ? "trivial" : fmt::format("irreducible({})", frequency);
}

std::string name_of(const PointGroup& group) {
  return fmt::format("{}{}", group.mirrors ? 'D' : 'C', group.orientations);
}

/// A row of one field's ρ(g). It has at most two entries, and the second may be zero.
struct Row {
  std::array<int, 2> columns;
  std::array<double, 2> factors;
};

Row row_of(const PointGroup& group, std::int64_t frequency, int g, int component) {
  const double parity = group.is_mirrored(g) ? -1 : 1;
  if (frequency == Representation::regular_frequency) {
    const int source = group.product(group.inverse(g), component);
    return {{source, source}, {1, 0}};
  }
  if (frequency <= 0) return {{0, 0}, {frequency == 0 ? 1 : parity, 0}};
  const int n = group.orientations;
  const double angle = 2 * std::numbers::pi * static_cast<int>(frequency % n * group.steps(g) % n) / n;
  if (component == 0) return {{0, 1}, {std::cos(angle), -parity * std::sin(angle)}};
  return {{1, 0}, {parity * std::cos(angle), std::sin(angle)}};
}

}  // namespace

Representation::Representation(std::vector<std::int64_t> frequencies) : frequencies_(std::move(frequencies)) {
  if (frequencies_.empty()) throw InputError("representation", "needs at least one field");
  if (std::ranges::min(frequencies_) < pseudoscalar_frequency) {
    throw InputError("representation", "a frequency cannot be negative");
  }
}

Representation Representation::trivial(int fields) { return repeated(0, fields); }

Representation Representation::irreducible(int frequency, int fields) {
  if (frequency < 0) throw InputError("representation", "a frequency cannot be negative");
  return repeated(frequency, fields);
}

Representation Representation::pseudoscalar(int fields) { return repeated(pseudoscalar_frequency, fields); }

Representation Representation::regular(int fields) { return repeated(regular_frequency, fields); }

std::vector<Representation::Run> Representation::runs() const {
  std::vector<Run> runs;
  for (const std::int64_t frequency : frequencies_) {
    if (runs.empty() || runs.back().frequency != frequency) runs.push_back({frequency, 0});
    ++runs.back().fields;
  }
  return runs;
}

bool Representation::is_trivial() const {
  return std::ranges::all_of(frequencies_, [](std::int64_t frequency) { return frequency == 0; });
}

std::string Representation::name() const {
  std::vector<std::string> terms;
  for (const auto [frequency, fields] : runs())
    terms.push_back(fmt::format("{} {}", fields, kind_of(frequency)));
  return fmt::format("{}", fmt::join(terms, " + "));
}

Representation Representation::operator+(const Representation& other) const {
  Representation sum = *this;
  sum.frequencies_.insert(sum.frequencies_.end(), other.frequencies_.begin(), other.frequencies_.end());
  return sum;
}

FieldType::FieldType(PointGroup group, Representation representation, bool on_group)
    : group_(group), representation_(std::move(representation)), on_group_(on_group) {
  if (group.orientations < 1 || group.orientations > most_orientations) {
    throw InputError("field type", fmt::format("needs 1 to {} orientations, not {}", most_orientations,
                                               group.orientations));
  }
}

FieldType FieldType::on_plane(int orientations, Representation representation, bool mirrors) {
  return {{orientations, mirrors}, std::move(representation), false};
}

FieldType FieldType::on_group(int orientations, Representation representation, bool mirrors) {
  return {{orientations, mirrors}, std::move(representation), true};
}

int FieldType::components(std::int64_t frequency) const {
  if (frequency == Representation::regular_frequency) return group_.order();
  return frequency > 0 ? 2 : 1;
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

bool FieldType::only_permutes(std::int64_t frequency) const {
  if (frequency == 0 || frequency == Representation::regular_frequency) return true;
  return !group_.mirrors &&
         (frequency == Representation::pseudoscalar_frequency || frequency % orientations() == 0);
}

bool FieldType::only_permutes() const {
  return std::ranges::all_of(representation_.frequencies(),
                             [&](std::int64_t frequency) { return only_permutes(frequency); });
}

std::string FieldType::name() const {
  return fmt::format("{} on the {} ({})", representation_.name(), on_group_ ? "group" : "plane",
                     name_of(group_));
}

void FieldType::check(const Tensor& fields, const char* user) const {
  if (fields.dim() == (on_group_ ? 5 : 4) && fields.sym_size(1) == channels() &&
      (!on_group_ || fields.sym_size(2) == group_.order())) {
    return;
  }
  throw InputError(user,
                   fmt::format("takes {}, shaped [batch, {}, {}y, x], not [{}]", name(), channels(),
                               on_group_ ? fmt::format("{}, ", group_.order()) : "", sizes_text(fields)));
}

/// Applies ρ(elements[n]) to values[:, :, n].
Tensor FieldType::represent_each(const Tensor& values, const std::vector<int>& elements) const {
  const auto count = std::ssize(elements);
  std::array<std::vector<std::int64_t>, 2> sources;
  std::array<std::vector<double>, 2> factors;
  std::int64_t first = 0;
  for (const std::int64_t frequency : representation_.frequencies()) {
    const int size = components(frequency);
    for (int component = 0; component < size; ++component) {
      for (int n = 0; n < count; ++n) {
        const Row row = row_of(group_, frequency, elements[n], component);
        for (const int entry : {0, 1}) {
          sources[entry].push_back((first + row.columns[entry]) * count + n);
          factors[entry].push_back(row.factors[entry]);
        }
      }
    }
    first += size;
  }
  const Tensor rows = values.reshape_symint({values.sym_size(0), first * count, -1});
  const auto term = [&](int entry) {
    return rows.index_select(1, constant(sources[entry], values)) *
           constant(factors[entry], values).unsqueeze(1);
  };
  return (term(0) + term(1)).reshape_symint(values.sym_sizes());
}

Tensor FieldType::represent(const Tensor& values, int steps) const {
  return represent_each(values, {group_.element(steps)});
}

Tensor FieldType::twist(const Tensor& fields, int sign) const {
  if (representation_.is_trivial()) return fields;
  std::vector<int> elements(group_.order());
  for (int g = 0; g < group_.order(); ++g) elements[g] = sign < 0 ? group_.inverse(g) : g;
  return represent_each(fields, elements);
}

/// The rest of an element's action, on fields whose cells it has moved.
Tensor FieldType::finish_action(const Tensor& moved, int element) const {
  if (!on_group_) return represent_each(moved, {element});
  std::vector<std::int64_t> sources(group_.order());
  for (int g = 0; g < group_.order(); ++g) sources[g] = group_.product(group_.inverse(element), g);
  return represent_each(moved.index_select(2, constant(sources, moved)), {element});
}

Tensor FieldType::turn(const Tensor& fields, int quarter_turns) const {
  check(fields, "turn");
  const int quarters = quarter_turns % 4;
  if (quarters * orientations() % 4 != 0) {
    throw InputError("turn", fmt::format("{} has no turn by {} degrees", name_of(group_), 90 * quarters));
  }
  return finish_action(fields.rot90(quarters, {-1, -2}), group_.element(quarters * orientations() / 4));
}

Tensor FieldType::mirror(const Tensor& fields) const {
  check(fields, "mirror");
  if (!group_.mirrors) {
    throw InputError("mirror", fmt::format("{} has no mirrors; ask for them when you make the field type",
                                           name_of(group_)));
  }
  return finish_action(fields.flip(-2), group_.element(0, /*mirrored=*/true));
}

}  // namespace equipde
