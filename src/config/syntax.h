/* The two syntaxes. Each fills `root`, whose origin names the file, or fails its config. */
#pragma once

#include "config/tree.h"

void config_parse_yaml(ConfigNode *root, Bytes content);
void config_parse_xml(ConfigNode *root, Bytes content);
