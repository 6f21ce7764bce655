package howdah;

import java.io.IOException;
import java.net.InetAddress;
import java.util.Collections;
import javax.servlet.Filter;
import javax.servlet.FilterChain;
import javax.servlet.FilterConfig;
import javax.servlet.ServletException;
import javax.servlet.ServletRequest;
import javax.servlet.ServletResponse;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.http.FilterContainer;
import org.apache.hadoop.http.FilterInitializer;

/** Keeps other machines, and web pages in the user's browser, from the local cluster's pages. */
public class WebGuard implements Filter {
  private String secretHeader;

  @Override
  public void init(FilterConfig config) {
    secretHeader = config.getInitParameter("header");
  }

  @Override
  public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    if (admits((HttpServletRequest) request)) {
      chain.doFilter(request, response);
    } else {
      ((HttpServletResponse) response).setStatus(HttpServletResponse.SC_FORBIDDEN);
      response.getWriter().println("Open the local cluster's pages with the `ui` task.");
    }
  }

  private boolean admits(HttpServletRequest request) throws IOException {
    if (!InetAddress.getByName(request.getRemoteAddr()).isLoopbackAddress()) {
      return false;
    }
    if (request.getHeader(secretHeader) != null) {
      return true;
    }
    // A page can point its own name at this machine, but cannot change these three headers.
    String host = String.valueOf(request.getHeader("Host"));
    String origin = request.getHeader("Origin");
    String site = request.getHeader("Sec-Fetch-Site");
    return host.matches("(localhost|127\\.0\\.0\\.1):\\d+")
        && (origin == null || origin.equals("http://" + host))
        && (site == null || site.equals("none") || site.equals("same-origin"));
  }

  @Override
  public void destroy() {}

  public static class Initializer extends FilterInitializer {
    @Override
    public void initFilter(FilterContainer container, Configuration conf) {
      String header = conf.get("howdah.secret-header");
      container.addGlobalFilter(
          "howdah", WebGuard.class.getName(), Collections.singletonMap("header", header));
    }
  }
}
