! `maxloc` on reals.
module kernel
  implicit none
contains
  subroutine use_maxloc(x, out)
    real(8), intent(in) :: x(:)
    real(8), intent(inout) :: out(:)
    out(1) = maxloc(x, 1)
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
    call use_maxloc(x(:, 1), out(:, 1))
  end subroutine
end module
