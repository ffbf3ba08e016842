// The program as a whole, run through a shell.
#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <ostream>
#include <string>

namespace command_test {

// Runs a script in an empty TMPDIR, with the simulator as $SIM. Returns all that it printed.
std::string shell(const std::string& script) {
  std::string folder(PATH_MAX, '\0');
  folder.resize(readlink("/proc/self/exe", folder.data(), folder.size()));
  folder.resize(folder.rfind('/'));
  setenv("SIM", (folder + "/gdbproof-simulator").c_str(), 1);
  const std::string whole =
      R"sh(export TMPDIR=$(mktemp -d); trap 'rm -r "$TMPDIR"' EXIT; cd "$TMPDIR"; exec 2>&1; )sh" +
      script;
  FILE* output = popen(whole.c_str(), "r");
  std::string text(4096, '\0');
  // This returns only when every process that was started has gone.
  text.resize(std::fread(text.data(), 1, text.size(), output));
  pclose(output);
  return text;
}

TEST_CASE("exits as the command does") {
  CHECK_EQ(shell(R"("$SIM" -- sh -c 'exit 7'; echo $?)"), "7\n");
  CHECK_EQ(shell(R"("$SIM" -- sh -c 'kill -TERM $$'; echo $?)"), "143\n");
  CHECK_EQ(shell(R"("$SIM" -- ./none; echo $?)"),
           "gdbproof-simulator: cannot run ./none: No such file or directory\n127\n");
}

TEST_CASE("refuses bad arguments") {
  const auto refuses = [](const std::string& arguments, const char* words) {
    const std::string output = shell("\"$SIM\" " + arguments + "; echo $?");
    return output.find(words) != output.npos && output.ends_with("\n2\n");
  };
  CHECK(refuses("", "no command"));
  CHECK(refuses("true", "goes after --"));
  CHECK(refuses("--arch", "needs a value"));
  CHECK(refuses("--arch gfx1036 -- true", "gfx1036 cannot be simulated"));
  CHECK(refuses("--arch=gfx906, -- true", "'' is not a GPU architecture"));
  CHECK(refuses("--arch gfx906,gfxa06 -- true", "'gfxa06' is not a GPU architecture"));
  CHECK(refuses("--seed -1 -- true", "--seed needs a number from 0 to 4294967295"));
  CHECK(refuses("--seed= -- true", "not ''"));
  CHECK(refuses("--fault-status 256 -- true", "from 1 to 255"));
}

TEST_CASE("shows the devices and the topology") {
  CHECK_EQ(shell(R"("$SIM" --arch gfx90a,gfx1036 -- sh -c '
      test -c /dev/kfd -a -w /dev/kfd && ls /dev/dri
      grep -h gfx_target /sys/class/kfd/kfd/topology/nodes/*/properties
      cat /sys/devices/virtual/kfd/kfd/topology/nodes/0/gpu_id')"),
           "renderD128\nrenderD129\n"
           "gfx_target_version 0\ngfx_target_version 90010\ngfx_target_version 100306\n0\n");
}

TEST_CASE("a child cannot use the /dev/kfd that it inherits") {
  // 0x80084b01 is AMDKFD_IOC_GET_VERSION, and errno 9 is EBADF.
  CHECK_EQ(shell(R"("$SIM" -- perl -e 'open my $kfd, "+<", "/dev/kfd"; wait if fork;
                    print ioctl($kfd, 0x80084b01, my $version) ? "served " : 0 + $! . " "')"),
           "9 served ");
}

TEST_CASE("a refusal ends only the program that met it") {
  // 0xc0084b1f is AMDKFD_IOC_SMI_EVENTS.
  const auto run = [](const std::string& options) {
    return shell(R"(echo 'open K, "+<", "/dev/kfd"; ioctl K, 0xc0084b1f, $v; print "survived"' > ask
        "$SIM" )" +
                 options + R"( -- sh -c 'perl ask & wait; ls /dev/kfd; exit 3' 2>&1 |
        sed 's/process [0-9]*/process N/'; "$SIM" )" +
                 options + " -- sh -c 'perl ask; exit 3' 2>/dev/null; echo $?");
  };
  const std::string output =
      "gdbproof-simulator: error: ended perl (process N): the KFD request 0x1f is not simulated\n"
      "/dev/kfd\n";
  CHECK_EQ(run(""), output + "125\n");
  CHECK_EQ(run("--own-status"), output + "3\n");
}

TEST_CASE("runs from a path with a space") {
  CHECK_EQ(shell(R"(mkdir 'a b'; cp "$SIM" "${SIM%/*}"/libgdbproof-simulator.so 'a b'
                       'a b/gdbproof-simulator' -- ls /dev/kfd)"),
           "/dev/kfd\n");
}

TEST_CASE("passes signals on") {
  CHECK_EQ(shell(R"("$SIM" -- sh -c 'trap "exit 9" TERM
      read -r _ _ _ supervisor _ < /proc/$PPID/stat; kill $supervisor; sleep 60 & wait'; echo $?)"),
           "9\n");
}

TEST_CASE("leaves no process or file") {
  CHECK_EQ(shell(R"("$SIM" -- sh -c 'setsid sh -c "sleep 5; echo survived" &'; ls)"), "");
}

TEST_CASE("reports the death of its server") {
  CHECK_EQ(shell(R"("$SIM" --fault-status 4 -- sh -c 'kill -KILL $PPID; sleep 5; echo survived'
                       echo $?; ls)"),
           "gdbproof-simulator: error: the simulator died of signal 9 (Killed)\n4\n");
}

TEST_CASE("cleans up when its supervisor is killed") {
  CHECK_EQ(shell(R"({ "$SIM" -- sh -c 'read -r _ _ _ supervisor _ < /proc/$PPID/stat
      kill -KILL $supervisor; sleep 5; echo survived'; } 2>/dev/null | cat; ls)"),
           "");
}

}  // namespace command_test
