#!/bin/sh
exec liftoff boothook "$0"
