"""Model-written reference solutions, which prove that the everyday tasks can be solved."""

import re
from collections import Counter
from datetime import date
from itertools import zip_longest


def slugify(title):
    return "-".join(re.findall(r"[a-z0-9]+", title.lower()))


def parse_duration(text):
    seconds = {"d": 86400, "h": 3600, "m": 60, "s": 1}
    return sum(int(count) * seconds[unit] for count, unit in re.findall(r"(\d+)([dhms])", text))


def merge_intervals(intervals):
    merged = []
    for start, end in sorted(intervals):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def chunk(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]


def unique_emails(emails):
    first = {}
    for email in emails:
        first.setdefault(email.lower(), email)
    return list(first.values())


def format_size(count):
    for power, unit in ((3, "GB"), (2, "MB"), (1, "KB")):
        if count >= 1024**power:
            return f"{count / 1024**power:.1f} {unit}"
    return f"{count} B"


def camel_to_snake(name):
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


def top_words(text, n):
    counts = Counter(re.findall(r"[a-z]+", text.lower()))
    return sorted(counts, key=lambda word: (-counts[word], word))[:n]


def flatten_dict(data):
    flat = {}
    for key, value in data.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": leaf for inner, leaf in flatten_dict(value).items()}
        else:
            flat[key] = value
    return flat


def compare_versions(a, b):
    for left, right in zip_longest(map(int, a.split(".")), map(int, b.split(".")), fillvalue=0):
        if left != right:
            return 1 if left > right else -1
    return 0


def is_balanced(text):
    awaited = []
    for character in text:
        if character in "([{":
            awaited.append(")]}"["([{".index(character)])
        elif character in ")]}" and (not awaited or awaited.pop() != character):
            return False
    return not awaited


def days_between(a, b):
    return abs(date.fromisoformat(a) - date.fromisoformat(b)).days


def mask_card(number):
    return re.sub(r"\d(?=(\D*\d){4})", "*", number)


def parse_pages(text):
    spans = [part.split("-") for part in text.split(",") if part]
    return sorted({page for span in spans for page in range(int(span[0]), int(span[-1]) + 1)})


def moving_average(values, size):
    return [sum(values[start : start + size]) / size for start in range(len(values) - size + 1)]


def ordinal(n):
    return f"{n}{'th' if 11 <= n % 100 <= 13 else {1: 'st', 2: 'nd', 3: 'rd'}.get(n % 10, 'th')}"


def totals(expenses):
    sums = Counter()
    for expense in expenses:
        sums[expense.get("category", "other")] += expense["amount"]
    return dict(sums)


def parse_settings(text):
    lines = [line.partition("=") for line in text.splitlines() if line.strip() and not line.startswith("#")]
    return {key.strip(): value.strip() for key, _, value in lines}


def split_bill(cents, people):
    return [cents // people + (place < cents % people) for place in range(people)]


def join_names(names):
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
