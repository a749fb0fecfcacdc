#include <gmock/gmock.h>

#include "tests/cli/program.hpp"

namespace equipde::testing {
namespace {

using ::testing::HasSubstr;
using Arguments = ProgramTest;

TEST_F(Arguments, HelpListsEveryCommand) {
  const Outcome help = run("--help");
  EXPECT_EQ(help.status, 0);
  for (const char* command : {"train", "inspect", "invariants", "solve", "compare"}) {
    EXPECT_THAT(help.out, HasSubstr(command));
  }
  EXPECT_THAT(run("solve --help").out, HasSubstr("--set"));
}

TEST_F(Arguments, MisspeltWordsGetTheNearestName) {
  EXPECT_THAT(refusal("slove a.toml -o a.h5"), HasSubstr("did you mean \"solve\""));
  EXPECT_THAT(refusal("solve a.toml -o a.h5 --overwirte"), HasSubstr("did you mean \"--overwrite\""));
}

TEST_F(Arguments, MissingOrImpossibleValuesAreNamed) {
  EXPECT_THAT(refusal(""), HasSubstr("give a command"));
  EXPECT_THAT(refusal("solve a.toml"), HasSubstr("--output"));
  EXPECT_THAT(refusal("solve a.toml -o a.h5 --threads 0"), HasSubstr("--threads"));
  EXPECT_THAT(refusal("solve a.toml -o a.h5 --device tpu"), HasSubstr("--device"));
}

}  // namespace
}  // namespace equipde::testing
