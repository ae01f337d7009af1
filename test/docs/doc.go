// Package docs has the tests that hold the manual and every --help to the product.
package docs
