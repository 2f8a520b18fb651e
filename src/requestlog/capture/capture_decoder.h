/* The packets of a capture as rows. It keeps the open connections, and says what was lost. */
#pragma once

#include "requestlog/records.h"

DecoderMaker capture_decoder_make;
