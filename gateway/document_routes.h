/* Stored workflows and modules over HTTP. */
#pragma once

#include "gateway/exchange.h"

Route workflow_route_list, workflow_route_put, workflow_route_get, workflow_route_delete;
Route workflow_route_issue_token, workflow_route_revoke_token;
Route module_route_list, module_route_put, module_route_get, module_route_delete;
