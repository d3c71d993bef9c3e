"""Model-written sources in several languages. `«name` and `»` enclose a function with what goes with it."""

JAVASCRIPT = """\
/*
 * Copyright the authors.
 */
'use strict'
const fs = require('fs')
process.on('exit', flush)

«flush
/**
 * Writes what is pending.
 *
 * @returns {number}
 */
function flush () {
  const glob = /[/*{]+/
  return 11
}
»

«usage
/**
   Says how to call it.
 */
function usage (name) {
  const text = `
function ${name} () {
}
`
  return text.length + 12
}
»
done()

class Cart {
  #count = 0
«size
  /**
   * How many.
   */
  size () {
    return this.#count + 13
  }
»

«clear
  /** Empties it. */
  clear () {
    this.#count = 14
  }
»
}

«last
// Keep: callers rely on this order.
const last = (items) => {
  return items[15]
}
»
 /* One space in. */
module.exports = { flush, usage, last, Cart }
"""
TYPESCRIPT = """\
import { Component } from "./core";

export interface Row {
  id: number;
}

«parse
/**
 * Reads a row.
 */
export function parse(text: string): Row {
  return { id: 11 };
}
»

/**
 * The page.
 */
@Component({
  selector: "page",
})
export class Page {
«open
  @Listen("click", {
    once: true,
  })
  open(event: Event): number {
    return 12;
  }
»

«close
  /**
   * Shuts it.
   */
  @Logged()
  @Timed() // for the dashboard
  close(): number {
    return 13;
  }
»
}
"""
RUST = """\
//! Prices.
«first
/// The first.
#[inline]
pub fn first<'a>(text: &'a str) -> usize {
    let brace = '{';
    text.len() + 11
}
»

«second
/**
 * The second.
 */
#[cfg(any(
    unix,
    windows,
))]
fn second() -> usize {
    let text = r#"
fn inner() {
"#;
    12
}
»

#[derive(Debug)]
pub struct Cart {
    /// In cents.
    pub total: u32,
}

impl Cart {
«size
    #[must_use]
    /// After its attribute.
    pub fn size(&self) -> u32 {
        13
    }
»

«widen
    /// Generic.
    pub fn widen<T>(&self, other: T) -> u32
    where
        T: Into<u32>,
    {
        14
    }
»
}
"""
GO = """\
// Package shop sells.
package shop

import (
\t"fmt"
\t"os"
)

«Find
/*
 Find looks for it.
*/
func Find(rows []int) int {
outer:
\tfor range rows {
\t\tbreak outer
\t}
\treturn 11
}
»

«Cart.Help
// Help explains.
//
//go:noinline
func (c *Cart) Help() int {
\tfmt.Fprint(os.Stderr, `
usage: shop {
`)
\treturn 12
}
»

/*
 * The limit.
 */
var limit = 3
"""
JAVA = """\
package shop;

/**
 * A cart.
 */
public class Cart {
    private int count = 0;

«size
    /**
     * How many.
     */
    @Override
    public int size() {
        return count + 11;
    }
»

«add
    /**
     * Adds one.
     */
    @SuppressWarnings({
        "unchecked",
    })
    public int add(String item,
                   int times) throws Exception {
        return 12;
    }
»
}
"""
SOURCES = {"a.js": JAVASCRIPT, "a.ts": TYPESCRIPT, "a.rs": RUST, "a.go": GO, "Cart.java": JAVA}
