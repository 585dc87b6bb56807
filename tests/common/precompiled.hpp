// Library headers that nearly every test needs. The build precompiles them once for all the test programs.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <random>

#include "support/precompiled.hpp"
