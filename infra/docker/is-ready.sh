#!/bin/bash
# The image's health check. Starting Node for it every few seconds would cost more than an idle service does.
exec 3<>/dev/tcp/127.0.0.1/8640 || exit 1
printf 'GET /readyz HTTP/1.0\r\n\r\n' >&3
read -r _ status _ <&3
[[ $status == 200 ]]
