// Package transcode converts the streams that mail is made of: transfer
// encodings, charsets and line ends. Each conversion is a [Filter]. It holds a
// buffer at most, takes any bytes, and fails only if its source does.
package transcode
