package keys

import "example.org/ums/internal/codec"

// These only make the encoding quick: see [codec.Fill].

// MarshalBinary returns the bytes themselves.
func (h *Hash) MarshalBinary() ([]byte, error) { return h[:], nil }

// UnmarshalBinary refuses any other length.
func (h *Hash) UnmarshalBinary(data []byte) error { return codec.Fill(h[:], data) }

// MarshalBinary returns the bytes themselves.
func (p *Public) MarshalBinary() ([]byte, error) { return p[:], nil }

// UnmarshalBinary refuses any other length.
func (p *Public) UnmarshalBinary(data []byte) error { return codec.Fill(p[:], data) }

// MarshalBinary returns the bytes themselves.
func (s *Signature) MarshalBinary() ([]byte, error) { return s[:], nil }

// UnmarshalBinary refuses any other length.
func (s *Signature) UnmarshalBinary(data []byte) error { return codec.Fill(s[:], data) }
