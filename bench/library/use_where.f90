! `where` with `elsewhere`.
module kernel
  implicit none
contains
  subroutine use_where(x, out)
    real(8), intent(in) :: x(:)
    real(8), intent(inout) :: out(:)
    where (x > 0)
      out(2:) = sqrt(x)
    elsewhere
      out(2:) = 0
    end where
  end subroutine
end module

module driver
  use harness
  use kernel
  implicit none
  real(8), pointer :: x(:, :), out(:, :)
contains
  subroutine setup(n, seed) bind(c)
    integer(8), value :: n, seed
    x => matrix(int(n), 1)
    out => matrix(int(n) + 1, 1)
    if (seed == 2) x = anint(2 * x)
  end subroutine

  subroutine run() bind(c)
    call use_where(x(:, 1), out(:, 1))
  end subroutine
end module
