package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// Replies are not buffered, since MCP streams them. Connections on both sides last the whole turn.
const nginxConfig = `daemon off;
worker_processes %d;
pid nginx.pid;
events { worker_connections 1024; }
http {
	access_log off;
	client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
	keepalive_requests 1000000000;
	upstream mcp { server %s; keepalive 256; keepalive_requests 1000000000; }
	server {
		listen %s reuseport;
		location / {
			proxy_pass http://mcp;
			proxy_http_version 1.1;
			proxy_set_header Connection "";
			proxy_buffering off;
			proxy_buffer_size 64k;
			proxy_buffers 8 64k;
		}
	}
}
`

func findNginx() (string, error) {
	for _, name := range []string{"nginx", "/usr/sbin/nginx"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("nginx is missing: install it (apt-get install nginx-light), or leave it out of -contenders")
}

func nginxCommand(ctx context.Context, dir, listen, upstream string) (*exec.Cmd, error) {
	nginx, err := findNginx()
	if err != nil {
		return nil, err
	}
	config := filepath.Join(dir, "nginx.conf")
	err = os.WriteFile(config, fmt.Appendf(nil, nginxConfig, runtime.NumCPU(), upstream, listen), 0o600)
	return program(ctx, nginx, "-p", dir, "-c", config, "-e", "stderr"), err
}
