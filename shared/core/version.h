#pragma once

#define ROWCAST_VERSION "0.1.0"
