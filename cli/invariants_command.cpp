// equipde invariants: the five invariants of a field from a file.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "data/error.hpp"
#include "data/files/output_file.hpp"
#include "data/formats/field_reader.hpp"
#include "data/formats/invariants_file.hpp"
#include "solver/invariants.hpp"

namespace equipde::cli {
namespace {

using Invariants = std::array<Field, invariant_names.size()>;

void print_summary(const Invariants& fields, const Operator& op, const InvariantsArguments& arguments) {
  const Field& u = fields.front();
  if (arguments.json) {
    Json summary{{"output", arguments.output.string()},
                 {"operator", op.name},
                 {"shape", {u.ny, u.nx}},
                 {"spacing", arguments.spacing},
                 {"periodic", arguments.periodic}};
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const auto [least, greatest] = std::ranges::minmax(fields[i].values);
      summary["invariants"][std::string(invariant_names[i])] = {{"min", least}, {"max", greatest}};
    }
    print_json(summary);
    return;
  }
  fmt::print("{} x {} cells, operator {}\n{:<16}{:>14}{:>14}\n", u.nx, u.ny, op.name, "", "min", "max");
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const auto [least, greatest] = std::ranges::minmax(fields[i].values);
    fmt::print("{:<16}{:>14.6g}{:>14.6g}\n", invariant_names[i], least, greatest);
  }
  fmt::print("wrote {}\n", arguments.output.string());
}

}  // namespace

void run(const InvariantsArguments& arguments) {
  const FieldSource source(arguments.field);
  const Operator op = load_operator(arguments.operator_name);
  OutputFile output(arguments.output, arguments.overwrite, {source.file, op.file});

  const FieldReader file(source);
  // The spacing may be in another unit than the coordinates, as metres are for degrees.
  if (const double step = file.even_spacing(); step > 0 && std::abs(step / arguments.spacing - 1) > 0.01) {
    fmt::print(stderr, "equipde: warning: the coordinates of {} step by {:g}, but --spacing is {:g}\n",
               file.name(), step, arguments.spacing);
  }
  const Invariants fields = invariants(file.read_all(), op,
                                       {.spacing = arguments.spacing,
                                        .periodic = arguments.periodic,
                                        .precision = arguments.precision,
                                        .device = arguments.device,
                                        .name = arguments.field});
  write_invariants_file(output.staging_path(), invariant_names, fields,
                        {arguments.field, op.identity, arguments.spacing, arguments.periodic});
  output.publish();
  print_summary(fields, op, arguments);
}

}  // namespace equipde::cli
