// Leaves nothing behind.
#pragma once

#include <string>

namespace command {

// Kills and reaps every descendant of this process, which must be a subreaper.
void end_descendants();

void remove_folder(const std::string& path);

}  // namespace command
