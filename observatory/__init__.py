"""The program: its commands, what they do, what they print, and the demo."""

from common.moved import keep_old_paths

keep_old_paths()
