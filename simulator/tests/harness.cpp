// Runs every test, or those with the first argument in their file or name.
#include "tests/harness.h"

#include <array>
#include <cstdio>
#include <vector>

namespace testing {
namespace {

struct Test {
  std::string title;
  void (*body)();
};

// Not std::exceptions, so that the code under test cannot catch them by mistake.
struct Failed {
  std::string what;
};
struct Skipped {
  std::string reason;
};

std::vector<Test>& all_tests() {
  static std::vector<Test> tests;
  return tests;
}

}  // namespace

bool add(const char* file, const char* name, void (*body)()) {
  all_tests().push_back({std::string(file) + ": " + name, body});
  return true;
}

void fail(const std::string& what, std::source_location where) {
  throw Failed{"line " + std::to_string(where.line()) + ": " + what};
}

void skip(const std::string& reason) { throw Skipped{reason}; }

std::string show_integer(long long value) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "%lld (%#llx)", value, value);
  return text.data();
}

}  // namespace testing

int main(int argc, char** argv) {
  int passed = 0;
  int failed = 0;
  int skipped = 0;
  for (const auto& [title, body] : testing::all_tests()) {
    if (argc > 1 && title.find(argv[1]) == std::string::npos) continue;
    try {
      body();
      ++passed;
    } catch (const testing::Skipped& skip) {
      std::printf("skipped %s: %s\n", title.c_str(), skip.reason.c_str());
      ++skipped;
    } catch (const testing::Failed& failure) {
      std::printf("FAILED %s: %s\n", title.c_str(), failure.what.c_str());
      ++failed;
    } catch (const std::exception& error) {
      std::printf("FAILED %s: threw %s\n", title.c_str(), error.what());
      ++failed;
    }
    std::fflush(stdout);
  }
  std::printf("%d passed, %d failed, %d skipped\n", passed, failed, skipped);
  return failed == 0 && passed > 0 ? 0 : 1;
}
