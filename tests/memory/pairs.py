"""Model-written: a task, a lesson from it, and a related task in English and in Chinese."""

PAIRS = [
    (
        "Write a function to merge overlapping intervals.",
        "Sort the intervals by start before merging them.",
        "Combine time ranges that overlap into one list of ranges.",
        "编写一个函数，合并所有重叠的区间。",
    ),
    (
        "Write a function that checks whether a string is a palindrome.",
        "Ignore case and punctuation before comparing with the reverse.",
        "Write a python function to tell if a sentence reads the same backwards.",
        "写一个函数判断字符串是否是回文。",
    ),
    (
        "Write a python function to check whether a number is prime.",
        "0 and 1 are not prime; test divisors up to the square root.",
        "Write a function that lists all primes below n.",
        "编写一个函数，判断一个整数是不是质数。",
    ),
    (
        "Write a function to parse a duration such as 1h30m into seconds.",
        "Every unit is optional, so match each number and unit separately.",
        "Convert a text like '2 hours 5 minutes' to a number of seconds.",
        "写一个函数，把时长字符串转换成秒数。",
    ),
    (
        "Write a function to remove duplicates from a list.",
        "A set loses the order; use dict.fromkeys to keep first occurrences.",
        "Write a function that returns the unique items of a list in order.",
        "编写一个函数，去除列表中的重复元素。",
    ),
    (
        "Write a function to count the words in a text.",
        "Lowercase the text and strip punctuation before counting words.",
        "Write a function to find the most frequent word in a paragraph.",
        "写一个函数统计文本中每个单词出现的次数。",
    ),
    (
        "Write a function to flatten a nested list.",
        "Recurse into lists only; strings are iterable and recurse for ever.",
        "Write a function that turns a list of lists of any depth into one flat list.",
        "编写一个函数，把嵌套列表展开成一维列表。",
    ),
    (
        "Write a function to find the number of days between two dates.",
        "Use datetime.date subtraction so that leap years are right.",
        "Write a function that tells how many days remain until a given date.",
        "写一个函数计算两个日期之间相差多少天。",
    ),
    (
        "Write a function to transpose a matrix.",
        "zip(*rows) gives tuples; convert each to a list.",
        "Write a function to swap the rows and columns of a 2D grid.",
        "编写一个函数，求矩阵的转置。",
    ),
    (
        "Write a function to convert an integer to a Roman numeral.",
        "Include the subtractive pairs IV, IX, XL, XC, CD and CM.",
        "Write a function that reads a Roman numeral and returns its value.",
        "写一个函数把整数转换成罗马数字。",
    ),
    (
        "Write a function to find the median of a list of numbers.",
        "Sort first, and average the two middle values when the length is even.",
        "Write a function to return the middle value of some measurements.",
        "编写一个函数，求一组数字的中位数。",
    ),
    (
        "Write a function to check whether brackets in a string are balanced.",
        "Use a stack and check that it is empty at the end.",
        "Write a function to validate that every parenthesis is closed in the right order.",
        "写一个函数检查字符串中的括号是否匹配。",
    ),
]
