package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	maxBodyBytes = 1 << 20
	// pushTimeout leaves time to answer before a sender gives up.
	pushTimeout = 5 * time.Second
)

// pusher is the part of [pollkeeper.Client] that the handler uses.
type pusher interface {
	Push(ctx context.Context, id string, items ...json.RawMessage) (spec.Pushed, error)
}

// handler answers 2xx only once the item is durable, so the sender's retries cover any outage.
type handler struct {
	verifier *webhooks.Webhook
	client   pusher
	watch    string
}

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, "the body is over 1 MiB", http.StatusRequestEntityTooLarge)
		return
	}
	if err != nil {
		http.Error(w, "the body could not be read", http.StatusBadRequest)
		return
	}
	if err := h.verifier.Verify(body, r.Header); err != nil {
		http.Error(w, "the signature does not verify", http.StatusUnauthorized)
		return
	}
	// The watch's key and version read the item, so take it out of its envelope.
	var envelope struct {
		Data *json.RawMessage `json:"data"`
	}
	if json.Unmarshal(body, &envelope) != nil || envelope.Data == nil {
		http.Error(w, `the body must be JSON with the item in "data"`, http.StatusBadRequest)
		return
	}
	h.push(r.Context(), w, *envelope.Data)
}

func (h handler) push(ctx context.Context, w http.ResponseWriter, item json.RawMessage) {
	ctx, cancel := context.WithTimeout(ctx, pushTimeout)
	defer cancel()
	_, err := h.client.Push(ctx, h.watch, item)
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	// The sender is asked to retry even an item that the watch refuses, because the fault may be in the spec and can be fixed.
	slog.Error("push failed", "watch", h.watch, "error", err, "refused", errors.Is(err, pollkeeper.ErrInvalid))
	w.Header().Set("Retry-After", "30")
	http.Error(w, "try again later", http.StatusServiceUnavailable)
}
