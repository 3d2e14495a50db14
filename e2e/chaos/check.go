package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"

	"github.com/pollkeeper/pollkeeper/e2e/chaos/world"
)

// checkCommand makes this program the workers' named check.
const checkCommand = "check"

func isCheck() bool { return len(os.Args) == 2 && os.Args[1] == checkCommand }

// check prints the body of the URL on its standard input. It prints a faulty response too, and only then fails, as curl does.
func check(ctx context.Context) error {
	var url string
	if err := json.NewDecoder(os.Stdin).Decode(&url); err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	request.Header.Set(world.WorkerHeader, os.Getenv(workerVariable))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if _, err := io.Copy(os.Stdout, response.Body); err != nil || response.StatusCode == http.StatusOK {
		return err
	}
	return errors.New(response.Status)
}
