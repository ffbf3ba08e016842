#pragma once
#define EXTRA 0
