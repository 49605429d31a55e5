/* Header values as Kafka's SimpleHeaderConverter writes them. It looks like JSON, but is not
 * always. */
#pragma once

#include "core/writer.h"

Writer header_writer(bool null_becomes_default);
