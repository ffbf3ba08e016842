// Fills some containers of the standard library.
#include <map>
#include <set>
#include <string>
#include <vector>

int main() {
  std::string river = "Danube";
  std::vector<int> depths = {3, 5, 8};
  std::map<std::string, int> bridges = {{"Linz", 4}, {"Ulm", 9}};
  std::set<double> tolls = {2.5, 1.5};
  return 0;
}
