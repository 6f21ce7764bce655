#!/usr/bin/env python3
import sys

for row in sys.stdin:
    try:
        day, first, second, third = row.split(",")
        degrees, moisture, rain = float(first), float(second), float(third)
    except ValueError:
        continue
    if rain > 0:
        kind = "Rainy"
    elif degrees >= 30:
        kind = "Very Hot" if degrees >= 35 else "Hot"
    elif degrees <= 15:
        kind = "Very Cold" if degrees <= 10 else "Cold"
    else:
        kind = "Humid" if moisture > 85 else "Pleasant"
    print(f"{day}\t{kind} day")
