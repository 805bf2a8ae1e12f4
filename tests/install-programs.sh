#!/usr/bin/env bash
# Installs the programs that the tests start, if they are missing, with apt or Homebrew.
set -euo pipefail
shopt -s nullglob

for folder in /usr/lib/postgresql/*/bin /usr/sbin \
  {/opt/homebrew,/usr/local,/home/linuxbrew/.linuxbrew}/opt/postgresql*/bin; do
  PATH=$PATH:$folder
done

have() {
  for name in "$@"; do command -v "$name" >/dev/null && return; done
  return 1
}

debian=() homebrew=()
have initdb || debian+=(postgresql) homebrew+=(postgresql@17)
have redis-server valkey-server || debian+=(redis-server) homebrew+=(redis)
{ have prometheus && have promtool; } || debian+=(prometheus) homebrew+=(prometheus)
have alertmanager prometheus-alertmanager || debian+=(prometheus-alertmanager)
have chromium chromium-browser google-chrome || debian+=(chromium) homebrew+=(chromium)

((${#debian[@]})) || exit 0

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_with_apt() {
  as_root apt-get update -qq || return
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${debian[@]}" >/dev/null || return
  # Debian starts each new server, some on every interface. The tests start their own.
  [[ -d /run/systemd/system ]] || return 0
  for package in "${debian[@]}"; do
    [[ $package == chromium ]] || as_root systemctl disable --now --quiet "$package"
  done
}

echo "The tests need: ${debian[*]}" >&2
if have apt-get; then
  install_with_apt && exit
elif have brew && ((${#homebrew[@]})); then
  brew install "${homebrew[@]}" && exit
fi
echo "They could not be installed. Tests that need them are skipped, or fail if CI is set." >&2
