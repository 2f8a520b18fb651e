/* The defaults of all keys that shape a load. */
#pragma once

#include "config/defaults.h"

DefaultFinder defaults_find;
