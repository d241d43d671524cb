//go:build unix

package main

import (
	"bufio"
	"io"
	"math"
	"os"
	"regexp"
	"strconv"
)

// markLog returns a function that counts the bytes which a registry has served since this call.
// With no log, that is 0.
func markLog(name string) (func() (float64, error), error) {
	if name == "" {
		return func() (float64, error) { return 0, nil }, nil
	}
	before, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	return func() (float64, error) {
		file, err := os.Open(name)
		if err != nil {
			return 0, err
		}
		defer file.Close()
		return bytesServed(io.NewSectionReader(file, before.Size(), math.MaxInt64-before.Size()))
	}, nil
}

// bytesServed adds up the bodies of the answers to GET, in an access log of the common format.
func bytesServed(accessLog io.Reader) (sum float64, _ error) {
	answer := regexp.MustCompile(`\] "GET /v2/\S* HTTP/[\d.]+" \d+ (\d+)`)
	lines := bufio.NewScanner(accessLog)
	for lines.Scan() {
		if match := answer.FindStringSubmatch(lines.Text()); match != nil {
			size, _ := strconv.ParseFloat(match[1], 64) // it is digits
			sum += size
		}
	}
	return sum, lines.Err()
}
