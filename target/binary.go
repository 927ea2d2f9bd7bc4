package target

import "example.org/ums/internal/codec"

// These only make the encoding quick: see [codec.Fill].

// MarshalBinary returns the bytes themselves.
func (id *ID) MarshalBinary() ([]byte, error) { return id[:], nil }

// UnmarshalBinary refuses any other length.
func (id *ID) UnmarshalBinary(data []byte) error { return codec.Fill(id[:], data) }

// MarshalBinary returns the bytes themselves.
func (id *EntryID) MarshalBinary() ([]byte, error) { return id[:], nil }

// UnmarshalBinary refuses any other length.
func (id *EntryID) UnmarshalBinary(data []byte) error { return codec.Fill(id[:], data) }
