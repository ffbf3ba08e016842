#include "command/options.h"

#include <string_view>

#include "support/system.h"

namespace command {
namespace {

constexpr size_t max_gpus = 8;

std::vector<gpu::Model> parse_gpus(const std::string& list) {
  std::vector<gpu::Model> gpus;
  for (size_t start = 0; start <= list.size();) {
    const size_t end = std::min(list.find(',', start), list.size());
    gpus.push_back(gpu::describe(list.substr(start, end - start), gpus.size()));
    start = end + 1;
  }
  if (!gpus.front().chip) {
    support::fail("%s cannot be simulated: the first GPU must be gfx906, gfx90a or gfx1030",
                  gpus.front().name.c_str());
  }
  if (gpus.size() > max_gpus) support::fail("at most %zu GPUs can be simulated", max_gpus);
  return gpus;
}

}  // namespace

Options parse_options(std::span<char* const> arguments) {
  constexpr std::string_view joined = "--arch=";
  Options options;
  std::string architectures = "gfx906";
  auto next = arguments.begin();
  while (next != arguments.end()) {
    const std::string argument = *next++;
    if (argument == "--") break;
    if (argument == "--help" || argument == "-h") {
      options.help = true;
      return options;
    }
    if (argument.starts_with(joined)) {
      architectures = argument.substr(joined.size());
    } else if (argument != "--arch") {
      support::fail("unknown argument '%s': the command goes after --", argument.c_str());
    } else if (next == arguments.end()) {
      support::fail("--arch needs an architecture, such as gfx906");
    } else {
      architectures = *next++;
    }
  }
  options.gpus = parse_gpus(architectures);
  if (next == arguments.end()) support::fail("no command: give one after --");
  options.command.assign(next, arguments.end());
  options.command.push_back(nullptr);
  return options;
}

}  // namespace command
