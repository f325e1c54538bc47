// Package browser tests the console in headless Chromium. It stands apart so that only it compiles the driver.
package browser
