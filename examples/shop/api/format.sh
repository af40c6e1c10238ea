#!/bin/sh
sed "s/^/- /"
