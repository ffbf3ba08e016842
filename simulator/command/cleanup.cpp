#include "command/cleanup.h"

#include <dirent.h>
#include <ftw.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "support/system.h"

namespace command {
namespace {

// Parents come before their children.
std::vector<int> find_descendants() {
  std::vector<std::pair<int, int>> parents;
  if (DIR* processes = opendir("/proc")) {
    while (const dirent* entry = readdir(processes)) {
      if (const int pid = std::atoi(entry->d_name)) {
        parents.emplace_back(pid, std::atoi(support::process_status(pid, "PPid").c_str()));
      }
    }
    closedir(processes);
  }
  std::vector<int> family = {getpid()};
  for (size_t next = 0; next < family.size(); ++next) {
    for (const auto& [pid, parent] : parents) {
      if (parent == family[next]) family.push_back(pid);
    }
  }
  family.erase(family.begin());
  return family;
}

// Reaps the children that have ended, and returns whether any are left.
bool has_children() {
  int reaped = 0;
  do {
    reaped = waitpid(-1, nullptr, WNOHANG | __WALL);
  } while (reaped > 0);
  return reaped == 0;
}

}  // namespace

void end_descendants() {
  constexpr useconds_t pause = 2000;
  while (has_children()) {
    // Parents go first, so that a debugger has no time to report the death of its program.
    bool killed = false;
    for (const int pid : find_descendants()) killed |= kill(pid, SIGKILL) == 0;
    if (!killed) return;  // What is left belongs to another user.
    usleep(pause);
  }
}

void remove_folder(const std::string& path) {
  constexpr int open_folders = 16;
  const auto remove_entry = [](const char* entry, const struct stat*, int, FTW*) {
    return std::remove(entry);
  };
  nftw(path.c_str(), remove_entry, open_folders, FTW_DEPTH | FTW_PHYS);
}

}  // namespace command
