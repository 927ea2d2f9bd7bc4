package link

import "errors"

var (
	// ErrRefused means that the server does not admit this key to this lane.
	// A login turned away for rate or count is never reported as this.
	ErrRefused = errors.New("the server does not admit this key")
	// ErrWrongKey means that the server showed a key other than the pinned one.
	ErrWrongKey = errors.New("the server's key is not the expected one")
	// ErrBusy means that the server turned a request away unread, for now.
	ErrBusy = errors.New("the server is busy")
	// ErrTooLarge means that a request is over its lane's size limit.
	ErrTooLarge = errors.New("the request is too large")
	// ErrFailed means that the server began a request and has no reply to give.
	ErrFailed = errors.New("the server failed to answer")
	// ErrClosed means that the connection is dead. A request that was under way
	// may or may not have been carried out.
	ErrClosed = errors.New("the connection is closed")
)
